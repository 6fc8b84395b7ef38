/** An error as AWS sends it: `name` is the code on the wire. */
export class AwsError extends Error {
  readonly status: number;
  /** Further members of the error's shape. */
  readonly members: object;

  constructor(name: string, message: string, status = 400, members: object = {}) {
    super(message);
    this.name = name;
    this.status = status;
    this.members = members;
  }
}

export const invalidParameter = (message: string) => new AwsError('InvalidParameterException', message);
export const clientError = (message: string) => new AwsError('ClientException', message);
