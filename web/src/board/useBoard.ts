import { useEffect, useReducer, useState } from "preact/hooks";
import { fetchDecisions } from "../api/client";
import { followEvents, type Link } from "../api/stream";
import type { Identity } from "../api/types";
import type { Access } from "../asks/AnswerControls";
import { forgetAll } from "../frame/storage";
import { applyChange, emptyBoard, pendingCount, RECENT_LIMIT } from "./board";

export type Page = ReturnType<typeof useBoard>;

/** Keeps a board in step with the daemon. */
export function useBoard() {
  const [board, change] = useReducer(applyChange, emptyBoard);
  const [link, onLink] = useState<Link>("connecting");
  const [identity, onIdentity] = useState<Identity>();

  useEffect(() => followEvents({ onLink, onIdentity, onEvent: change }), []);

  useEffect(() => {
    const tidy = () => document.hidden && change({ type: "view-changed" });
    document.addEventListener("visibilitychange", tidy);
    return () => document.removeEventListener("visibilitychange", tidy);
  }, []);

  useEffect(() => {
    if (link === "signed-out") {
      change({ type: "signed-out" });
      forgetAll();
    }
    if (link !== "live") return;
    // A snapshot holds only open asks, so it cannot say how the others ended.
    void fetchDecisions({ limit: RECENT_LIMIT }).then((reply) => {
      if (reply.kind === "ok") change({ type: "learned", asks: reply.value });
    });
  }, [link]);

  const whenLinked = link === "live" ? "may-answer" : "disconnected";
  const access: Access = identity?.can_answer === false ? "observer" : whenLinked;
  return { board, change, link, access, pending: pendingCount(board) };
}
