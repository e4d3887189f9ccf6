/** Capitalises a message from Rust, unless it opens with something like a path or an id. */
export function sentence(message: string): string {
  return message.replace(/^[a-z](?=[a-z']* )/, (first) => first.toUpperCase());
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count.toLocaleString("en-US")} ${count === 1 ? one : many}`;
}
