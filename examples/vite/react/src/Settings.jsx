import { Button } from './Button.jsx';

export function Settings() {
  return (
    <main className="mx-auto mt-12 w-md">
      <h1 className="mb-1 text-2xl">Settings</h1>
      <div className="space-y-1">
        <label className="block">
          Email
          <input id="email" className="block h-9 w-full rounded border" />
        </label>
        <div className="flex">
          <Button id="save" className="bg-blue-600 px-4 text-white">
            Save
          </Button>
          <Button id="undo" className="ml-1 px-4">
            Reset
          </Button>
        </div>
      </div>
      <p className="hint">Changes apply at once.</p>
    </main>
  );
}
