import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import { type Guess, listOf, widen } from './types.js';

interface JsonSchema {
  type?: string | string[];
  format?: string;
  items?: JsonSchema;
  anyOf?: JsonSchema[];
  oneOf?: JsonSchema[];
  properties?: Record<string, JsonSchema>;
}

const TYPES: Readonly<Record<string, Guess>> = {
  string: 'text',
  integer: 'integer',
  number: 'number',
  boolean: 'boolean',
  object: 'json',
};

/** The fields that a spider's schema names, with their types. None unless it can describe itself as JSON Schema. */
export function fieldsInSchema(schema: StandardSchemaV1 | undefined): Map<string, Guess> {
  const { jsonSchema } = (schema?.['~standard'] ?? {}) as Partial<StandardJSONSchemaV1.Props>;
  let described: JsonSchema | undefined;
  try {
    // Without the option, zod throws for a date or a transform. The values give those their type.
    described = jsonSchema?.output({ target: 'draft-2020-12', libraryOptions: { unrepresentable: 'any' } });
  } catch {
    // The values give every field its type.
  }
  return new Map(Object.entries(described?.properties ?? {}).map(([name, field]) => [name, typeIn(field)]));
}

function typeIn(schema: JsonSchema): Guess {
  const { type, format, items, anyOf = schema.oneOf } = schema;
  const choices = Array.isArray(type) ? type.map((one) => ({ ...schema, type: one })) : anyOf;
  if (choices !== undefined) return choices.map(typeIn).reduce((a, b) => widen(a, b), null);
  if (type === 'array') return listOf(typeIn({ ...items, format: '' }));
  return format === 'date-time' ? 'timestamp' : (TYPES[String(type)] ?? null);
}
