import { useLayoutEffect, useRef } from "react";

const SLACK = 8;

/**
 * Keeps a scrolling element at its end while its only child grows, until the reader scrolls up.
 * Scrolling back to the end, or a new `subject`, starts following again. It never passes the top of what matches
 * `mustRead`, so that nobody meets a question's buttons without the question.
 */
export function useFollow(subject: unknown, enabled: boolean, mustRead?: string) {
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const scroller = ref.current;
    if (!enabled || !scroller?.firstElementChild) return;
    let isFollowing = true;
    let lastTop = scroller.scrollTop;
    const noteScroll = () => {
      const { scrollTop, scrollHeight, clientHeight } = scroller;
      if (scrollHeight - scrollTop - clientHeight < SLACK) isFollowing = true;
      else if (scrollTop < lastTop) isFollowing = false;
      lastTop = scrollTop;
    };
    const observer = new ResizeObserver(() => {
      // The reader may have moved since the last scroll event.
      noteScroll();
      const unread = mustRead && scroller.querySelector(mustRead)?.getBoundingClientRect();
      const distance = unread ? unread.top - scroller.getBoundingClientRect().top - SLACK : scroller.scrollHeight;
      if (isFollowing) scroller.scrollTop += Math.max(0, distance);
      lastTop = scroller.scrollTop;
    });
    observer.observe(scroller.firstElementChild);
    scroller.addEventListener("scroll", noteScroll, { passive: true });
    return () => {
      observer.disconnect();
      scroller.removeEventListener("scroll", noteScroll);
    };
  }, [subject, enabled, mustRead]);
  return ref;
}
