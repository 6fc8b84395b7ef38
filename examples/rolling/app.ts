import { App, Stack } from 'aws-cdk-lib';
import { Repository, TagMutability } from 'aws-cdk-lib/aws-ecr';
import { ContainerImage } from 'aws-cdk-lib/aws-ecs';
import { ApplicationLoadBalancedFargateService } from 'aws-cdk-lib/aws-ecs-patterns';
// In your own app: from 'slipway'.
import { Slipway } from '../../infra/index.ts';

export const app = new App();
const stack = new Stack(app, 'Web');

const repository = new Repository(stack, 'Repository', {
  repositoryName: 'web',
  imageTagMutability: TagMutability.IMMUTABLE,
});

const web = new ApplicationLoadBalancedFargateService(stack, 'Web', {
  memoryLimitMiB: 512,
  desiredCount: 2,
  minHealthyPercent: 100,
  taskImageOptions: {
    containerName: 'app',
    // Runs until CI pushes its first image, and never again after that.
    image: ContainerImage.fromRegistry('public.ecr.aws/nginx/nginx:stable'),
  },
});

new Slipway(stack, 'Slipway').manage(web, {
  containers: ['app'],
  repositories: [{ repository, tags: [{ semver: '>=1.0.0' }] }],
});
