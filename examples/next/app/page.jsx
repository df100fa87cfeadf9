import { Visitors } from './visitors.jsx';

export default function Page() {
  return (
    <main className="m-12 flex w-96 flex-col items-start gap-6">
      <h1 id="title" className="text-2xl">
        Dashboard
      </h1>
      <Visitors />
      <button id="save" className="h-8 bg-blue-600 px-4 text-white">
        Save
      </button>
      <p className="hint">Updated every few seconds</p>
    </main>
  );
}
