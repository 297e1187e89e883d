import { useEffect, useState } from "react";

const everyMs = 5000;

function chime(audio: AudioContext) {
  const tone = new OscillatorNode(audio, { frequency: 880 });
  const volume = new GainNode(audio, { gain: 0.4 });
  volume.gain.setTargetAtTime(0, audio.currentTime + 0.1, 0.15);
  tone.connect(volume).connect(audio.destination);
  tone.start();
  tone.stop(audio.currentTime + 1);
}

// A browser plays nothing until someone has touched the page, so this is off at each load.
export function SoundSwitch({ due }: { due: boolean }) {
  const [audio, setAudio] = useState<AudioContext>();
  useEffect(() => {
    if (!audio || !due) return undefined;
    chime(audio);
    const timer = setInterval(() => chime(audio), everyMs);
    return () => clearInterval(timer);
  }, [audio, due]);
  const toggle = () => {
    void audio?.close();
    setAudio(audio ? undefined : new AudioContext());
  };
  return (
    <button type="button" className="sound" onClick={toggle}>
      Sound is {audio ? "on" : "off"}
    </button>
  );
}
