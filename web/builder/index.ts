// The entry `siskin/builder`. A page that does not import it downloads none of this folder.
import { describe, isRecord } from '../api/describe.ts';
import { checkOptions, LOAD_OPTIONS } from '../api/options.ts';
import type { ConvertOptions, LoadOptions, ModelSource, Tensor } from '../api/types.ts';
import { invalidInput } from '../engine/index.ts';
import { tensorConstant } from './arguments.ts';
import { addBranches, type Branch } from './branch.ts';
import type { DataType, Operand, Value } from './calls.ts';
import { Checker } from './checker.ts';
import {
  type ConstantData,
  constantOf,
  type Descriptor,
  isName,
  readDataType,
  readDescriptor,
  refuse,
  scalarOf,
} from './constants.ts';
import { addCustom, type CustomOptions, inlineModel } from './foreign.ts';
import { writeGraph } from './graph-file.ts';
import { createLoop, type Loop } from './loop.ts';
import { OPERATORS, type Operator, type OperatorMethods } from './operators.ts';
import { named, naming, Recording } from './recording.ts';

export type { DataType, Dimension, Operand } from './calls.ts';
export type { Descriptor } from './constants.ts';
export type { Loop, Recurrence } from './loop.ts';

/** A model for `load`, `inspect` and `convert`. It is plain bytes, and needs no disposal. */
export type Graph = Uint8Array;

/** Has the methods of WebNN's MLGraphBuilder, and a few more. */
export interface Builder extends OperatorMethods {
  input(name: string, descriptor: Descriptor): Operand;
  constant(descriptor: Descriptor, data: ConstantData): Operand;
  constant(dataType: DataType, value: number | bigint): Operand;
  constant(tensor: Tensor): Operand;
  loop(options?: { label?: string }): Loop;
  /** Only the branch that the condition picks runs. */
  if(condition: Operand, ifTrue: Branch, ifFalse: Branch): Operand[];
  /** Inlines a model, and gives its outputs by name. */
  call(
    source: ModelSource,
    inputs: Record<string, Operand>,
    options?: ConvertOptions,
  ): Promise<Record<string, Operand>>;
  /** An operator that `load` finds in its `customOps`. */
  custom(name: string, inputs: readonly Operand[], options: CustomOptions): Operand[];
  /** The graph has only the inputs that its outputs need. The builder stays usable. */
  build(outputs: Record<string, Operand>): Graph;
}

function methodFor(
  recording: Recording,
  op: string,
  { parameters, options, countOutputs }: Operator,
) {
  return (...values: unknown[]) => {
    const given = values[parameters.length] ?? {};
    const add = () => {
      const call = recording.begin(op);
      for (const [place, [name, kind]] of parameters.entries()) {
        kind.add(call, name, values[place] as never, recording);
      }
      options.add(call, 'the options', given as never, recording);
      const outputs = recording.finish(
        call,
        recording.checker.outputsOf(call, countOutputs?.(call) ?? 1),
      );
      return countOutputs ? outputs : outputs[0];
    };
    return named(op, add, (given as { label?: unknown }).label);
  };
}

function addInput(recording: Recording, name: string, descriptor: Descriptor): Value {
  if (!isName(name)) refuse('the name', 'a string that is not empty', name);
  if (recording.inputs.has(name))
    throw invalidInput(`there is an input ${describe(name)} already.`);
  const value = { ...readDescriptor(recording.types, descriptor, true), input: name };
  recording.inputs.set(name, value);
  return value;
}

function addConstant(recording: Recording, first: unknown, second: unknown): Value {
  if (typeof first === 'string')
    return scalarOf(readDataType(recording.types, first), 'the value', second);
  if (isRecord(first) && 'dtype' in first && second === undefined)
    return tensorConstant(recording, first);
  return constantOf(readDescriptor(recording.types, first, false), second);
}

function build(recording: Recording, outputs: unknown): Graph {
  if (!isRecord(outputs) || Object.keys(outputs).length === 0) {
    refuse('the outputs', 'an object of one or more operands', outputs);
  }
  const values = Object.entries(outputs).map(([name, operand]): [string, Value] => {
    if (!isName(name)) refuse("an output's name", 'a string that is not empty', name);
    return [name, recording.find(`output ${describe(name)}`, operand)];
  });
  if (recording.branch) throw invalidInput('a graph cannot be built inside a branch.');
  return writeGraph(recording.types, [...recording.inputs.values()], values);
}

/** Starts the engine on this thread, which checks each call as it is made. */
export async function createBuilder(options: Pick<LoadOptions, 'wasm'> = {}): Promise<Builder> {
  checkOptions(options, { wasm: LOAD_OPTIONS.wasm });
  const { wasm } = options;
  const recording = new Recording(await Checker.start(wasm));
  const methods = Object.entries(OPERATORS).map(([op, operator]) => [
    op,
    methodFor(recording, op, operator),
  ]);
  return {
    ...(Object.fromEntries(methods) as OperatorMethods),
    input: (name, descriptor) =>
      named('input', () => recording.operandFor(addInput(recording, name, descriptor))),
    constant: (first: unknown, second?: unknown) =>
      named('constant', () => recording.operandFor(addConstant(recording, first, second))),
    loop: (options = {}) => named('loop', () => createLoop(recording, options)),
    if: (condition, ifTrue, ifFalse) => addBranches(recording, condition, ifTrue, ifFalse),
    call: (source, inputs, options) =>
      inlineModel(recording, source, inputs, { wasm, ...options }).catch((cause) => {
        throw naming('call', cause);
      }),
    custom: (name, inputs, options) =>
      named('custom', () => addCustom(recording, name, inputs, options), options?.label),
    build: (outputs) => named('build', () => build(recording, outputs)),
  };
}
