/** What simulated time is charged for, in seconds. Nothing here was measured on AWS. */
export const charges = {
  event: 0.5,
  transition: 0.05,
  coldStart: 0.5,
  /** Any AWS call but DynamoDB's, by Slipway or by a peer. */
  call: 0.05,
  dynamoDb: 0.005,
};

export const tasksPerService = 10;
