import { PROVISIONAL_LABEL } from "../generated/constants";
/** Marks a result that is not yet durable, which a server crash could undo. */
export function Provisional() {
  return (
    <p class="provisional" role="status">
      {PROVISIONAL_LABEL}
    </p>
  );
}
