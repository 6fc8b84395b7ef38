import { CloudWatchLogsClient } from '@aws-sdk/client-cloudwatch-logs';
import { CodeDeployClient } from '@aws-sdk/client-codedeploy';
import { ECSClient } from '@aws-sdk/client-ecs';
import { ElasticLoadBalancingV2Client } from '@aws-sdk/client-elastic-load-balancing-v2';
import { createDiagnose } from '../diagnose.ts';
import { base } from './ports/base.ts';
import { serviceClients } from './ports/service-clients.ts';

export const handler = createDiagnose({
  ...base,
  ecs: serviceClients(ECSClient),
  codeDeploy: serviceClients(CodeDeployClient),
  logs: serviceClients(CloudWatchLogsClient),
  elb: serviceClients(ElasticLoadBalancingV2Client),
});
