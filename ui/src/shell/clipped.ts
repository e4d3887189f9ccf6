/** Gives text that ends in an ellipsis a tooltip with the whole of it, unless it has a tooltip already. */
export function titleClipped({ target }: PointerEvent) {
  const text = (target as Element).closest<HTMLElement>(".truncate");
  if (!text || (text.closest("[title]") && !("clipped" in text.dataset))) return;
  if (text.scrollWidth > text.clientWidth) {
    text.dataset.clipped = "";
    text.title = text.textContent;
  } else {
    text.removeAttribute("title");
  }
}
