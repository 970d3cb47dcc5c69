import { useState } from "preact/hooks";
import { copyToClipboard } from "../clipboard";

export function CopyableLink({ label, url }: { label: string; url: string }) {
  const [isCopied, setIsCopied] = useState(false);
  const copyUrl = () => {
    setIsCopied(copyToClipboard(url));
    setTimeout(() => setIsCopied(false), 1500);
  };
  return (
    <div class="field link">
      <span>{label}</span>
      <span class="joined">
        <input type="text" readOnly aria-label={label} value={url} />
        <button type="button" onClick={copyUrl}>
          {isCopied ? "Copied" : "Copy"}
        </button>
      </span>
    </div>
  );
}
