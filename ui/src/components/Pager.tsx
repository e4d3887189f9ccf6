import "./List.css";
import { ChevronLeft, ChevronRight } from "lucide-react";
import { IconButton } from "./Button";

/** The foot of a paged list. `page` counts from 0, and a list of one page gets nothing. */
export function Pager({ page, hasMore, onPage }: { page: number; hasMore: boolean; onPage: (page: number) => void }) {
  if (page === 0 && !hasMore) return null;
  return (
    <div className="pager row small muted">
      <IconButton icon={ChevronLeft} label="Previous page" disabled={page === 0} onClick={() => onPage(page - 1)} />
      Page {page + 1}
      <IconButton icon={ChevronRight} label="Next page" disabled={!hasMore} onClick={() => onPage(page + 1)} />
    </div>
  );
}
