import "./Data.css";
import { Fragment, type ReactNode } from "react";
import { useGrowing } from "./useGrowing";

/** Labels and values. An entry whose value is null, undefined or false is left out. */
export function Details({ items }: { items: Record<string, ReactNode> }) {
  const shown = Object.entries(items).filter(([, value]) => value != null && value !== false);
  return (
    <dl className="details">
      {shown.map(([label, value]) => (
        <Fragment key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </Fragment>
      ))}
    </dl>
  );
}

export type Column<Row> = { header: string; cell: (row: Row) => ReactNode; align?: "right"; width?: number };
type TableProps<Row> = {
  label: string;
  columns: Column<Row>[];
  rows: readonly Row[];
  rowKey: (row: Row) => string | number;
};

export function Table<Row>({ label, columns, rows, rowKey }: TableProps<Row>) {
  const [shown, end] = useGrowing(rows);
  return (
    <div className="table">
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map(({ header, align, width }) => (
              <th key={header} style={{ textAlign: align, width }}>
                {header || <span className="unseen">Actions</span>}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {shown.map((row) => (
            <tr key={rowKey(row)}>
              {columns.map(({ header, align, cell }) => (
                <td key={header} style={{ textAlign: align }}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {end}
    </div>
  );
}
