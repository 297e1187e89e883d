import { useTop } from "../address";
import { useLive } from "../live";
import { Notice } from "../parts/notice";
import { Alarms, Shelves } from "./alarms";
import { Buttons } from "./buttons";
import { Devices, Points } from "./equipment";
import { Queue, Situations } from "./under-way";

export function Now() {
  const { status } = useLive();
  const down = Object.keys(status.devices).filter((name) => status.devices[name]?.online === false);
  useTop();
  return (
    <>
      <h1 className="unseen">Now</h1>
      {status.store_error && (
        <Notice tone="bad">
          Nothing can be stored, so a restart would forget alarms. Tell your installer:{" "}
          {status.store_error}
        </Notice>
      )}
      {status.pack_error && (
        <Notice tone="warn">
          The rules on disk have errors, so the last good ones are running. Tell your installer.
        </Notice>
      )}
      {status.counts.shed > 0 && (
        <Notice tone="warn">An overload made belfry drop some work. The journal says what.</Notice>
      )}
      {down.length > 0 && (
        <Notice tone="warn">
          Not working: <strong>{down.join(", ")}</strong>. The list of devices says why.
        </Notice>
      )}
      <Buttons />
      <div className="columns">
        <div className="stack loose">
          <Alarms />
          <Shelves />
          <Situations />
          <Queue />
        </div>
        <div className="stack loose">
          <Devices />
          <Points />
        </div>
      </div>
    </>
  );
}
