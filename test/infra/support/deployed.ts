export const home = { account: '111122223333', region: 'us-east-1' };

/**
 * A template with every reference replaced by a value such as CloudFormation would give it. An intrinsic function
 * or an attribute that is not modelled throws. `imports` gives other stacks' exports and the template's parameters.
 */
export function deployed(template, { account = home.account, region = home.region, imports = {} } = {}) {
  const pseudo = {
    'AWS::Partition': 'aws',
    'AWS::Region': region,
    'AWS::AccountId': account,
    'AWS::URLSuffix': 'amazonaws.com',
    'AWS::StackName': 'Slipway',
  };
  const arn = (namespace, rest) => `arn:aws:${namespace}:${region}:${account}:${rest}`;

  function attributes(id) {
    const { Type, Properties = {} } = template.Resources[id];
    const named = (key) => resolve(Properties[key]) ?? id;
    const by = {
      'AWS::Lambda::Function': () => ({
        Ref: named('FunctionName'),
        Arn: arn('lambda', `function:${named('FunctionName')}`),
      }),
      'AWS::IAM::Role': () => ({
        Ref: named('RoleName'),
        Arn: `arn:aws:iam::${account}:role${Properties.Path ?? '/'}${named('RoleName')}`,
      }),
      'AWS::DynamoDB::Table': () => ({ Ref: id, Arn: arn('dynamodb', `table/${id}`) }),
      'AWS::Events::EventBus': () => ({ Ref: named('Name'), Arn: arn('events', `event-bus/${named('Name')}`) }),
      'AWS::SNS::Topic': () => ({ Ref: arn('sns', id) }),
      'AWS::SQS::Queue': () => ({
        Ref: `https://sqs.${region}.amazonaws.com/${account}/${id}`,
        Arn: arn('sqs', id),
        QueueName: id,
      }),
      'AWS::Logs::LogGroup': () => ({
        Ref: named('LogGroupName'),
        Arn: arn('logs', `log-group:${named('LogGroupName')}:*`),
      }),
      'AWS::StepFunctions::StateMachine': () => ({ Ref: arn('states', `stateMachine:${named('StateMachineName')}`) }),
      'AWS::ApiGatewayV2::Api': () => ({
        Ref: 'api123',
        ApiEndpoint: `https://api123.execute-api.${region}.amazonaws.com`,
      }),
      'AWS::ECS::Service': () => ({ Ref: id, Name: named('ServiceName') }),
    };
    return by[Type]?.() ?? { Ref: id, Arn: `arn:aws:other:::${id}` };
  }

  function known(value, what) {
    if (value === undefined) throw new Error(`The template uses ${what}, which has no value here.`);
    return value;
  }

  const intrinsics = {
    Ref: (name) =>
      pseudo[name] ??
      imports[name] ??
      (template.Resources[name] ? attributes(name).Ref : template.Parameters[name].Default),
    'Fn::GetAtt': ([id, name]) => attributes(id)[name],
    'Fn::Join': ([separator, parts]) => resolve(parts).join(separator),
    'Fn::Split': ([separator, text]) => resolve(text).split(separator),
    'Fn::Select': ([index, list]) => resolve(list)[index],
    'Fn::Sub': (text) => text.replace(/\$\{([^}]+)\}/g, (_, name) => known(pseudo[name], name)),
    'Fn::ImportValue': (name) => imports[name],
  };

  function resolve(value) {
    if (Array.isArray(value)) return value.map(resolve);
    if (typeof value !== 'object' || value === null) return value;
    const [key = ''] = Object.keys(value);
    if (key === 'Ref' || key.startsWith('Fn::')) return known(intrinsics[key]?.(value[key]), JSON.stringify(value));
    return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, resolve(inner)]));
  }

  /** The properties of each resource of a type, with its `id`, `ref` and `arn`. */
  function all(type: string) {
    return Object.keys(template.Resources)
      .filter((id) => template.Resources[id].Type === type)
      .map((id) => {
        const { Ref, Arn } = attributes(id);
        return { id, ref: Ref, arn: Arn ?? Ref, ...resolve(template.Resources[id].Properties ?? {}) };
      });
  }

  const kept = new Map();
  const ofType = (type: string) => kept.get(type) ?? kept.set(type, all(type)).get(type);
  const functions = () => ofType('AWS::Lambda::Function');
  return {
    template,
    ofType,
    lambda: (name: string) => functions().find((it) => it.Environment.Variables.SLIPWAY_FUNCTION === name),
    /** The wiring's name for the function with this ARN or physical name. */
    nameOf: (arnOrName: string) =>
      functions().find((it) => [it.arn, it.ref].includes(arnOrName)).Environment.Variables.SLIPWAY_FUNCTION,
    exports: () =>
      Object.fromEntries(
        Object.values<{ Export?; Value }>(template.Outputs ?? {}).flatMap(({ Export, Value }) =>
          Export ? [[Export.Name, resolve(Value)]] : [],
        ),
      ),
  };
}

export type Deployed = ReturnType<typeof deployed>;
