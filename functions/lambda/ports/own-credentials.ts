import type { AwsCredentialIdentity } from '@smithy/types';

/** Lambda puts the function's own credentials in the environment. */
export function ownCredentials(): AwsCredentialIdentity {
  const { AWS_ACCESS_KEY_ID = '', AWS_SECRET_ACCESS_KEY = '', AWS_SESSION_TOKEN } = process.env;
  return { accessKeyId: AWS_ACCESS_KEY_ID, secretAccessKey: AWS_SECRET_ACCESS_KEY, sessionToken: AWS_SESSION_TOKEN };
}

/** The bundles have this in place of the SDK's chain, whose profiles, SSO and metadata service no function uses. */
export const defaultProvider = () => async () => ownCredentials();
