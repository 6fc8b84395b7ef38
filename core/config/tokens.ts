/** Whether the text holds a CDK token, whose value is known only when the stack is deployed. */
export function hasToken(text: string): boolean {
  return text.includes('${Token[');
}
