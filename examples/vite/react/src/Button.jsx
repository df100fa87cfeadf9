const LOOK = 'h-7 rounded border';

export function Button({ className, ...rest }) {
  return <button className={`${LOOK} ${className}`} {...rest} />;
}
