import "./List.css";
import { ChevronLeft, ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { IconButton } from "./Button";

/** `page` counts from 0. */
type Paging = { page: number; hasMore: boolean; onPage: (page: number) => void };

/** The foot of a paged list. A list of one page gets nothing. */
export function Pager(paging: Paging) {
  if (paging.page === 0 && !paging.hasMore) return null;
  return (
    <div className="pager row small muted">
      <PageButtons {...paging}>Page {paging.page + 1}</PageButtons>
    </div>
  );
}

export function PageButtons({ page, hasMore, onPage, children }: Paging & { children?: ReactNode }) {
  const turn = (label: string, to: number) => ({ label, command: label, onClick: () => onPage(to) });
  return (
    <>
      <IconButton icon={ChevronLeft} disabled={page === 0} {...turn("Previous page", page - 1)} />
      {children}
      <IconButton icon={ChevronRight} disabled={!hasMore} {...turn("Next page", page + 1)} />
    </>
  );
}
