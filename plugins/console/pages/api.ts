import { useEffect, useState } from "react";
import type { Session } from "./protocol";

// Its status is 0 if the server could not be reached.
export class Refused extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export const refusedWith = (error: unknown, status: number) =>
  error instanceof Refused && error.status === status;

let csrf = "";

export async function call(path: string, init: RequestInit, patienceMs: number) {
  const stop = new AbortController();
  const abort = () => stop.abort();
  const timer = setTimeout(abort, patienceMs);
  init.signal?.addEventListener("abort", abort);
  try {
    const response = await fetch(`api/${path}`, { ...init, signal: stop.signal });
    if (!response.ok) throw new Refused(response.status, (await response.text()).trim());
    return { headers: response.headers, value: (await response.json()) as unknown };
  } catch (error) {
    throw error instanceof Refused ? error : new Refused(0, "No answer came from belfry.");
  } finally {
    clearTimeout(timer);
    init.signal?.removeEventListener("abort", abort);
  }
}

// Somebody is standing there waiting for these, and has other ways to raise the alarm.
const urgent = ["press", "ack", "shelve", "unshelve"];

export async function ask<Reply>(command: string, request: object = {}): Promise<Reply> {
  const headers = { "Content-Type": "application/json", "Belfry-Csrf": csrf };
  const init = { method: "POST", headers, body: JSON.stringify(request) };
  return (await call(command, init, urgent.includes(command) ? 8000 : 160_000)).value as Reply;
}

function adopt(session: Session) {
  csrf = session.csrf;
  return session;
}

export const fetchSession = async () => adopt((await call("session", {}, 8000)).value as Session);
export const signIn = async (name: string, password: string) =>
  adopt(await ask<Session>("sign-in", { name, password }));

// Asks whenever the request or `generation` changes. The last reply stays while the next comes.
export function useAnswer<Reply>(command: string, request: object, generation: unknown = 0) {
  const key = JSON.stringify([command, request, generation]);
  const [answer, setAnswer] = useState<{ key?: string; value?: Reply; error?: unknown }>({});
  useEffect(() => {
    let wanted = true;
    const [command, request] = JSON.parse(key) as [string, object];
    ask<Reply>(command, request).then(
      (value) => wanted && setAnswer({ key, value }),
      (error: unknown) => wanted && setAnswer((last) => ({ key, value: last.value, error })),
    );
    return () => {
      wanted = false;
    };
  }, [key]);
  const waiting = answer.key !== key;
  return { value: answer.value, error: waiting ? undefined : answer.error, waiting };
}

// Something that a person sets going, and whose failure they must see.
export function useTask() {
  const [state, setState] = useState<{ busy: boolean; error?: unknown }>({ busy: false });
  const run = async (task: () => Promise<unknown>) => {
    setState({ busy: true });
    try {
      await task();
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, error });
    }
  };
  return { ...state, run };
}
