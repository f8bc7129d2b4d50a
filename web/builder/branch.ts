import { invalidInput } from '../engine/index.ts';
import { FLAG } from './arguments.ts';
import { type Body, describeType, type Operand, type Scope, type Value } from './calls.ts';
import { refuse } from './constants.ts';
import { oneElement } from './loop.ts';
import { named, type Recording } from './recording.ts';

export type Branch = () => readonly Operand[];

/** What the function throws is the caller's own, and passes unchanged. */
function record(recording: Recording, name: string, branch: Branch): Body {
  const scope: Scope = {};
  const around = recording.branch;
  recording.branch = scope;
  try {
    const given = branch();
    return named('if', () => {
      if (!Array.isArray(given) || given.length === 0) {
        refuse(`the result of ${name}`, 'a list of one or more operands', given);
      }
      const results = Array.from(given, (each) => recording.find(`a result of ${name}`, each));
      return { scope, parameters: [], results };
    });
  } finally {
    scope.ended = true;
    recording.branch = around;
  }
}

/** What holds of a result, whichever branch gives it. */
function merge(a: Value, b: Value): Operand {
  if (a.dataType !== b.dataType) {
    throw invalidInput(
      `one branch gives ${describeType(a)} where the other gives ${describeType(b)}.`,
    );
  }
  const shape = a.shape?.map((size, axis) => (size === b.shape?.[axis] ? size : null));
  return { dataType: a.dataType, shape: shape && shape.length === b.shape?.length ? shape : null };
}

export function addBranches(
  recording: Recording,
  condition: Operand,
  ifTrue: Branch,
  ifFalse: Branch,
): Operand[] {
  const call = recording.begin('if');
  named('if', () => {
    call.inputs.push(oneElement(recording, 'the condition', condition, FLAG));
    for (const branch of [ifTrue, ifFalse]) {
      if (typeof branch !== 'function') refuse('a branch', 'a function', branch);
    }
  });
  const first = record(recording, 'the first branch', ifTrue);
  const second = record(recording, 'the second branch', ifFalse);
  call.bodies = { ifTrue: first, ifFalse: second };
  return named('if', () => {
    const [a, b] = [first.results, second.results];
    if (a.length !== b.length)
      throw invalidInput(`the branches give ${a.length} and ${b.length} results.`);
    return recording.finish(
      call,
      a.map((result, place) => merge(result, b[place] as Value)),
    );
  });
}
