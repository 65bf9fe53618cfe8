import { type ReactNode, useMemo } from 'react';
import { isContainer, isObject } from '../../../src/expression/evaluate.ts';
import { isNumber, parseJson, writeJson } from '../../../src/expression/json.ts';
import type { Json } from '../api/types.ts';
import { asText } from './format.ts';
import { useMore } from './more.tsx';
import { Text } from './Text.tsx';

type Row = { [key: string]: Json };

const ROWS_AT_ONCE = 100;
const MAX_COLUMNS = 40;

function Cell({ value }: { value: Json | undefined }): ReactNode {
  if (isContainer(value)) return <td className="mono">{writeJson(value)}</td>;
  return <td className={isNumber(value) ? 'number' : undefined}>{String(value ?? '')}</td>;
}

function Table({ rows }: { rows: Row[] }): ReactNode {
  const [shown, more] = useMore(ROWS_AT_ONCE, rows.length, 'row');
  const columns = useMemo(() => [...new Set(rows.flatMap(Object.keys))], [rows]);
  if (columns.length > MAX_COLUMNS) return <Text text={asText(rows)} />;
  const at = (row: Row, column: string): Json | undefined => (Object.hasOwn(row, column) ? row[column] : undefined);
  return (
    <div>
      <table className="data">
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column} className={isNumber(rows[0]?.[column]) ? 'number' : undefined}>
                {column}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, shown).map((row, index) => (
            <tr key={index}>
              {columns.map((column) => (
                <Cell key={column} value={at(row, column)} />
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </div>
  );
}

function Fields({ fields }: { fields: Row }): ReactNode {
  return (
    <div>
      <table className="data fields">
        <tbody>
          {Object.entries(fields).map(([name, value]) => (
            <tr key={name}>
              <th scope="row">{name}</th>
              {Array.isArray(value) && value.length > 0 && value.every(isObject) ? (
                <td>
                  <Table rows={value} />
                </td>
              ) : (
                <Cell value={value} />
              )}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** A graph's outputs are always text, even when they hold JSON. */
export function dataOf(value: Json): Json {
  return typeof value === 'string' && /^\s*[[{]/.test(value) ? (parseJson(value) ?? value) : value;
}

/** JSON's rows or fields, as a table. */
export function Value({ value }: { value: Json }): ReactNode {
  const data = useMemo(() => dataOf(value), [value]);
  const entries = isContainer(data) ? Object.keys(data).length : 0;
  if (entries > 0 && Array.isArray(data))
    return <Table rows={data.map((item) => (isObject(item) ? item : { value: item }))} />;
  if (entries > 0 && entries <= ROWS_AT_ONCE && isObject(data)) return <Fields fields={data} />;
  return <Text text={asText(data)} />;
}
