// Calls whose insides are not the builder's: a whole model, or one of the caller's own operators.
import { describe, isRecord, listNames } from '../api/describe.ts';
import type { ConvertOptions, ModelSource } from '../api/types.ts';
import { convert } from '../browser.ts';
import { invalidInput } from '../engine/index.ts';
import { type Argument, label, members, required } from './arguments.ts';
import type { Attribute, Operand } from './calls.ts';
import { type Descriptor, isName, readDescriptor, refuse } from './constants.ts';
import type { Recording } from './recording.ts';

export async function inlineModel(
  recording: Recording,
  source: ModelSource,
  inputs: Record<string, Operand>,
  options: ConvertOptions,
): Promise<Record<string, Operand>> {
  if (!isRecord(inputs)) refuse('inputs', 'an object of operands', inputs);
  const call = recording.begin('call');
  const given = new Map(
    Object.entries(inputs).map(([name, operand]) => [
      name,
      recording.find(`input ${describe(name)}`, operand),
    ]),
  );
  // One file of primitives, whatever the format and wherever its weights were.
  const data = await convert(source, options);
  const ports = recording.checker.portsOf(data);
  const names = ports.inputs.map(({ name }) => name);
  if (given.size !== names.length || !names.every((name) => given.has(name))) {
    throw invalidInput(
      `the model takes ${listNames(names)}, but is given ${listNames([...given.keys()])}.`,
    );
  }
  const other = ports.outputs.find(
    ({ kind, optional, dtype }) => kind || optional || dtype === 'string',
  );
  if (other) {
    throw invalidInput(
      `the output ${describe(other.name)} is no tensor of numbers. The option "outputs" can leave it out.`,
    );
  }
  call.inputs = names.map((name) => given.get(name));
  call.attributes.model = { tensor: { dataType: 'uint8', shape: [data.length], data } };
  const outputs = recording.finish(call, recording.checker.outputsOf(call, ports.outputs.length));
  return Object.fromEntries(
    ports.outputs.map(({ name }, place) => [name, outputs[place] as Operand]),
  );
}

type CustomAttribute = number | string | readonly number[] | readonly string[];

export interface CustomOptions {
  /** What the operator gives. Its own `outputs` function must agree. */
  outputs: readonly Descriptor[];
  attributes?: Record<string, CustomAttribute>;
  label?: string;
}

function attributeOf(name: string, value: unknown): Attribute {
  const list = Array.isArray(value) ? [...value] : [value];
  const isNumber = (each: unknown) => typeof each === 'number';
  const isText = (each: unknown) => typeof each === 'string';
  const kind = list.every(Number.isSafeInteger)
    ? 'int'
    : list.every(isNumber)
      ? 'float'
      : list.every(isText) && 'text';
  if (!kind || !isName(name))
    refuse(`attribute ${describe(name)}`, 'a number, a string or a list of either', value);
  return (Array.isArray(value)
    ? { [`${kind}s`]: list }
    : { [kind]: value }) as unknown as Attribute;
}

export function addCustom(
  recording: Recording,
  name: string,
  inputs: readonly Operand[],
  options: CustomOptions,
): Operand[] {
  const [, domain, op] = (isName(name) && /^(.+)\.([^.]+)$/.exec(name)) || [];
  if (!op) refuse('the name', 'a domain and an operator, as "com.acme.Warp"', name);
  if (!Array.isArray(inputs)) refuse('inputs', 'a list of operands', inputs);
  const call = { ...recording.begin(op), domain };
  call.inputs = Array.from(inputs, (each, place) => recording.find(`inputs[${place}]`, each));
  let types: Operand[] = [];
  const outputs: Argument<unknown> = {
    add(_, key, given) {
      if (!Array.isArray(given) || given.length === 0)
        refuse(key, 'a list of one or more descriptors', given);
      types = Array.from(given, (each) => readDescriptor(recording.types, each, true));
    },
  };
  const attributes: Argument<unknown> = {
    add(_, key, given) {
      if (!isRecord(given)) refuse(key, 'an object', given);
      call.attributes = Object.fromEntries(
        Object.entries(given).map(([each, value]) => [each, attributeOf(each, value)]),
      );
    },
  };
  members({ outputs: required(outputs), attributes, label }).add(
    call,
    'the options',
    options,
    recording,
  );
  return recording.finish(call, types);
}
