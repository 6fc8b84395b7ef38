import type { AssumeRoleRequest } from '@aws-sdk/client-sts';
import { AwsError } from '../wire/errors.ts';
import { credentialsFor } from '../wire/identity.ts';
import type { Operations } from '../wire/types.ts';

export const stsOperations = {
  GetCallerIdentity: (_input: object, { caller }) => ({
    Account: caller.account,
    Arn: caller.arn,
    UserId: caller.principal,
  }),

  /** Every role exists and trusts everyone. Calls made with it are logged under the role's name. */
  AssumeRole({ RoleArn = '', RoleSessionName = '', DurationSeconds = 3600 }: AssumeRoleRequest) {
    const [, partition, account, role] = /^arn:([\w-]+):iam::(\d{12}):role\/(?:.*\/)?([^/]+)$/.exec(RoleArn) ?? [];
    if (!account || !role) throw new AwsError('ValidationError', `${RoleArn} is invalid`);
    if (!/^[\w+=,.@-]{2,64}$/.test(RoleSessionName)) {
      throw new AwsError(
        'ValidationError',
        `Value '${RoleSessionName}' at 'roleSessionName' failed to satisfy constraint`,
      );
    }
    const { accessKeyId, secretAccessKey } = credentialsFor(account, role, RoleSessionName);
    return {
      Credentials: {
        AccessKeyId: accessKeyId,
        SecretAccessKey: secretAccessKey,
        SessionToken: 'sandbox',
        Expiration: new Date(Date.now() + Number(DurationSeconds) * 1000),
      },
      AssumedRoleUser: {
        AssumedRoleId: `${role}:${RoleSessionName}`,
        Arn: `arn:${partition}:sts::${account}:assumed-role/${role}/${RoleSessionName}`,
      },
    };
  },
} satisfies Operations;
