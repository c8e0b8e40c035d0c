import { useLayoutEffect, useRef } from "preact/hooks";
import { Untrusted } from "../text/Untrusted";
import type { Comment } from "./comments";
import type { Review } from "./useReview";

interface Props {
  comment: Comment;
  review: Review;
  /** Takes the focus back when the box closes. */
  onLeave?(): void;
}

export function CommentBox({ comment, review, onLeave }: Props) {
  const field = useRef<HTMLTextAreaElement>(null);
  const isEditing = review.editing === comment.id;
  const number = review.places.get(comment.id)?.number ?? comment.number;
  useLayoutEffect(() => field.current?.focus(), [isEditing]);

  function close() {
    review.edit(undefined);
    onLeave?.();
  }

  function drop() {
    review.drop(comment);
    onLeave?.();
  }

  function closeOnKey(event: KeyboardEvent) {
    const closes = event.key === "Escape" || (event.key === "Enter" && (event.ctrlKey || event.metaKey));
    if (!closes || event.isComposing) return;
    event.preventDefault();
    close();
  }

  return (
    <div class="comment">
      {isEditing ? (
        <textarea
          class="field"
          ref={field}
          aria-label={`Comment on line ${number}`}
          placeholder="What should change?"
          value={comment.text}
          onInput={({ currentTarget }) => review.write(comment.id, currentTarget.value)}
          onKeyDown={closeOnKey}
        />
      ) : (
        <div class="comment-text">
          <Untrusted text={comment.text} shape="block" />
        </div>
      )}
      <div class="comment-actions">
        <span>{comment.sentAs ? (review.busy ? "Sending…" : "It may have been sent") : "Not sent yet"}</span>
        <button type="button" class="text-button" data-kind="danger" disabled={review.busy} onClick={drop}>
          {review.isInDoubt && comment.sentAs && review.due > 1 ? "Drop all" : "Drop"}
        </button>
        <button
          type="button"
          class="text-button"
          disabled={comment.sentAs !== undefined}
          onClick={() => (isEditing ? close() : review.edit(comment.id))}
        >
          {isEditing ? "Done" : "Edit"}
        </button>
      </div>
    </div>
  );
}
