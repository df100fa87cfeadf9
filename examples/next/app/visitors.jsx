'use client';

import { useEffect, useState } from 'react';

/** Longer than the observation that masks dynamic content when a pair is created. */
const UPDATE_INTERVAL_MS = 5000;

export function Visitors() {
  const [count, setCount] = useState(1000);
  useEffect(() => {
    const timer = setInterval(() => setCount((previous) => previous + 137), UPDATE_INTERVAL_MS);
    return () => clearInterval(timer);
  }, []);
  return (
    <section className="w-full">
      <p id="visitors">{count}</p>
      <button id="export" className="h-6 border px-4">
        Export
      </button>
    </section>
  );
}
