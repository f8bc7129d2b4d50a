// The parts of ONNX's wire format that the tests write and read.
import protobuf from 'protobufjs';

const { root } = protobuf.parse(`
  syntax = "proto2";
  message Model {
    optional int64 irVersion = 1; optional Graph graph = 7; repeated Opset opsets = 8;
    repeated Function functions = 25;
  }
  message Function {
    optional string op = 1; repeated string inputs = 4; repeated string outputs = 5;
    repeated string parameters = 6; repeated Node nodes = 7; repeated Opset opsets = 9;
    optional string domain = 10; repeated Attribute attributes = 11; optional string overload = 13;
  }
  message Sparse { optional Tensor values = 1; optional Tensor indices = 2; repeated int64 dims = 3; }
  message Opset { optional string domain = 1; optional int64 version = 2; }
  message Graph {
    repeated Node nodes = 1; optional string name = 2; repeated Tensor initializers = 5;
    repeated ValueInfo inputs = 11; repeated ValueInfo outputs = 12; repeated Sparse sparse = 15;
  }
  message Node {
    repeated string inputs = 1; repeated string outputs = 2; optional string name = 3;
    optional string op = 4; repeated Attribute attributes = 5; optional string domain = 7;
    optional string overload = 8;
  }
  message Attribute {
    optional string name = 1; optional int32 type = 20; optional string reference = 21;
    optional float float = 2; optional int64 int = 3; optional string string = 4;
    optional Tensor tensor = 5; optional Graph graph = 6;
    repeated float floats = 7; repeated int64 ints = 8; repeated string strings = 9;
    repeated Tensor tensors = 10; repeated Graph graphs = 11;
  }
  message Tensor {
    repeated int64 dims = 1; optional int32 dataType = 2; optional string name = 8;
    optional bytes raw = 9; repeated float floats = 4; repeated int32 int32s = 5;
    repeated string strings = 6; repeated int64 int64s = 7; repeated double doubles = 10;
    repeated uint64 uint64s = 11; repeated Entry external = 13; optional int32 location = 14;
  }
  message Entry { optional string key = 1; optional string value = 2; }
  message ValueInfo { optional string name = 1; optional Type type = 2; }
  message Type {
    optional TensorType tensor = 1; optional Wrapped sequence = 4; optional Wrapped maybe = 9;
    optional MapType table = 5;
  }
  message MapType { optional int32 key = 1; optional Type value = 2; }
  message Wrapped { optional Type element = 1; }
  message TensorType { optional int32 dataType = 1; optional Shape shape = 2; }
  message Shape { repeated Dimension dims = 1; }
  message Dimension { optional int64 size = 1; optional string name = 2; }
  message Sequence { repeated Tensor tensors = 3; repeated Sequence sequences = 5; }
  message Maybe { optional Tensor tensor = 3; optional Sequence sequence = 5; }
`);

export function encode(message: string, fields: object): Uint8Array {
  const type = root.lookupType(message);
  return new Uint8Array(type.encode(type.fromObject(fields)).finish());
}

/** Gives 64-bit integers as strings, and an absent list as an empty one. */
export function decode(message: string, bytes: Uint8Array) {
  const type = root.lookupType(message);
  return type.toObject(type.decode(bytes), { longs: String, arrays: true });
}

/** A field that holds these bytes or messages, one after the other. */
export const field = (number: number, ...parts: Uint8Array[]) =>
  protobuf.Writer.create()
    .uint32(number * 8 + 2)
    .bytes(Buffer.concat(parts))
    .finish();
