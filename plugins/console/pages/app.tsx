import { useCallback, useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { fetchSession } from "./api";
import type { Session } from "./protocol";
import { Shell } from "./shell";
import { SignIn } from "./sign-in";
import "./style/base.css";
import "./style/shell.css";
import "./style/now.css";
import "./style/journal.css";
import "./style/rules.css";

function App() {
  const [session, setSession] = useState<Session | null>();
  const [signedOut, setSignedOut] = useState(false);
  const change = useCallback((next: Session | null) => {
    setSession(next);
    setSignedOut(next === null);
  }, []);
  useEffect(() => {
    fetchSession().then(setSession, () => setSession(null));
  }, []);

  if (session === undefined) return null;
  if (session === null) return <SignIn signedOut={signedOut} onSignedIn={change} />;
  return <Shell session={session} setSession={change} />;
}

createRoot(document.getElementById("app") as HTMLElement).render(<App />);
