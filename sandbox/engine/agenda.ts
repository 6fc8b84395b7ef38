export interface Appointment {
  at: number;
  order: number;
  /** Cleared on cancelling. */
  action: (() => void) | undefined;
}

const isBefore = (a: Appointment, b: Appointment) => a.at < b.at || (a.at === b.at && a.order < b.order);

/** A binary heap of appointments: earliest first, then in the order made. */
export class Agenda {
  private readonly heap: Appointment[] = [];

  add(appointment: Appointment): void {
    let index = this.heap.length;
    while (index > 0) {
      const parentIndex = (index - 1) >> 1;
      const parent = this.heap[parentIndex];
      if (!parent || !isBefore(appointment, parent)) break;
      this.heap[index] = parent;
      index = parentIndex;
    }
    this.heap[index] = appointment;
  }

  /** The earliest appointment that has not been cancelled. */
  first(): Appointment | undefined {
    while (this.heap[0] && !this.heap[0].action) this.removeFirst();
    return this.heap[0];
  }

  removeFirst(): void {
    const last = this.heap.pop();
    if (!last || this.heap.length === 0) return;
    let index = 0;
    for (;;) {
      const leftIndex = 2 * index + 1;
      const left = this.heap[leftIndex];
      const right = this.heap[leftIndex + 1];
      const child = left && right && isBefore(right, left) ? right : left;
      if (!child || !isBefore(child, last)) break;
      this.heap[index] = child;
      index = child === left ? leftIndex : leftIndex + 1;
    }
    this.heap[index] = last;
  }
}
