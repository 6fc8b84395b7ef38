import { App, Duration, Stack } from 'aws-cdk-lib';
import { EcsDeploymentConfig, EcsDeploymentGroup } from 'aws-cdk-lib/aws-codedeploy';
import { Vpc } from 'aws-cdk-lib/aws-ec2';
import { Repository } from 'aws-cdk-lib/aws-ecr';
import {
  Cluster,
  ContainerImage,
  DeploymentControllerType,
  FargateService,
  FargateTaskDefinition,
  LogDrivers,
} from 'aws-cdk-lib/aws-ecs';
import { ApplicationLoadBalancer, ApplicationTargetGroup, TargetType } from 'aws-cdk-lib/aws-elasticloadbalancingv2';
// In your own app: from 'slipway'.
import { Slipway } from '../../infra/index.ts';

export const app = new App();
const slipway = new Slipway(new Stack(app, 'Slipway'), 'Slipway');
const stack = new Stack(app, 'Shop');

const vpc = new Vpc(stack, 'Vpc', { maxAzs: 2, natGateways: 1 });
const cluster = new Cluster(stack, 'Cluster', { vpc, clusterName: 'prod', enableFargateCapacityProviders: true });
const repository = new Repository(stack, 'Repository', { repositoryName: 'shop' });

const taskDefinition = new FargateTaskDefinition(stack, 'Task', { family: 'shop', memoryLimitMiB: 512 });
taskDefinition.addContainer('app', {
  // Runs until CI pushes its first image, and never again after that.
  image: ContainerImage.fromRegistry('public.ecr.aws/nginx/nginx:stable'),
  portMappings: [{ containerPort: 80 }],
  logging: LogDrivers.awsLogs({ streamPrefix: 'shop' }),
});

const service = new FargateService(stack, 'Service', {
  cluster,
  taskDefinition,
  serviceName: 'shop',
  desiredCount: 2,
  minHealthyPercent: 100,
  deploymentController: { type: DeploymentControllerType.CODE_DEPLOY },
  // Add, change or remove these at any time: the service stays.
  capacityProviderStrategies: [
    { capacityProvider: 'FARGATE', base: 1, weight: 1 },
    { capacityProvider: 'FARGATE_SPOT', weight: 3 },
  ],
});

const targetGroup = (id: string) => new ApplicationTargetGroup(stack, id, { vpc, port: 80, targetType: TargetType.IP });
const [blueTargetGroup, greenTargetGroup] = [targetGroup('Blue'), targetGroup('Green')];
const balancer = new ApplicationLoadBalancer(stack, 'Balancer', { vpc, internetFacing: true });
const listener = balancer.addListener('Http', { port: 80, defaultTargetGroups: [blueTargetGroup] });
service.attachToApplicationTargetGroup(blueTargetGroup);

new EcsDeploymentGroup(stack, 'Group', {
  service,
  deploymentConfig: EcsDeploymentConfig.CANARY_10PERCENT_5MINUTES,
  blueGreenDeploymentConfig: { listener, blueTargetGroup, greenTargetGroup, terminationWaitTime: Duration.hours(4) },
});

slipway.manage(service, {
  containers: ['app'],
  repositories: [{ repository, tags: [{ glob: 'release-*' }] }],
  guard: 'watch',
});
