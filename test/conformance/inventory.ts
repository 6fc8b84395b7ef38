import { clientsFor } from '../../conformance/setting.ts';

export const nothing = { clusters: [], taskDefinitions: [], applications: [], targetGroups: [], listeners: [] };

/** Everything in the account of the kinds that the suite makes. A cluster cannot go while it has a service. */
export async function inventory(setting) {
  const { ecs, codeDeploy, elb } = clientsFor(setting);
  const definitions = async (status) => (await ecs.listTaskDefinitions({ status })).taskDefinitionArns;
  return {
    clusters: (await ecs.listClusters({})).clusterArns,
    taskDefinitions: [...(await definitions('ACTIVE')), ...(await definitions('INACTIVE'))],
    applications: (await codeDeploy.listApplications({})).applications,
    targetGroups: (await elb.describeTargetGroups({})).TargetGroups,
    listeners: (await elb.describeListeners({ LoadBalancerArn: setting.loadBalancer })).Listeners,
  };
}
