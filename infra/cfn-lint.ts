import { CfnResource } from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';

/** In the resource's own metadata, so that whoever lints an app that has Slipway in it need not know of the rule. */
export function ignoreInCfnLint(construct: IConstruct, rule: string): void {
  const resource = construct.node.defaultChild;
  if (CfnResource.isCfnResource(resource)) resource.addMetadata('cfn-lint', { config: { ignore_checks: [rule] } });
}
