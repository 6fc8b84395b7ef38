import { GetParameterCommand, type SSMClient } from '@aws-sdk/client-ssm';
import { type Installation, installationParameter } from '../core/installation.ts';
import { errorName } from './errors.ts';

/** Undefined when no stack of that name is installed in the client's account and region. */
export async function findInstallation(ssm: SSMClient, name: string): Promise<Installation | undefined> {
  try {
    const { Parameter } = await ssm.send(new GetParameterCommand({ Name: installationParameter(name) }));
    return Parameter?.Value ? JSON.parse(Parameter.Value) : undefined;
  } catch (error) {
    if (errorName(error) === 'ParameterNotFound') return undefined;
    throw error;
  }
}
