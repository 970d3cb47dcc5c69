interface PagerProps {
  page: number;
  /** The row count of this page; `size` is that of a full page. */
  rows: number;
  size?: number;
  onChange(page: number): void;
}

export function Pager({ page, rows, size = 25, onChange }: PagerProps) {
  if (page === 1 && rows < size) return null;
  return (
    <div class="actions">
      <button type="button" class="quiet" disabled={page === 1} onClick={() => onChange(page - 1)}>
        Previous
      </button>
      <span class="hint">Page {page}</span>
      <button type="button" class="quiet" disabled={rows < size} onClick={() => onChange(page + 1)}>
        Next
      </button>
    </div>
  );
}
