/** Returns true on success. Uses `execCommand`, because the Clipboard API is unavailable on plain HTTP. */
export function copyToClipboard(text: string): boolean {
  const textarea = Object.assign(document.createElement("textarea"), { value: text, className: "unseen" });
  document.body.append(textarea);
  textarea.select();
  const isCopied = document.execCommand("copy");
  textarea.remove();
  return isCopied;
}
