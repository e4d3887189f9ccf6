import { type ComponentProps, type ComponentType, type JSX, useEffect, useState } from "react";

type PropsOf<View> = View extends ComponentType<infer _> ? ComponentProps<View> & JSX.IntrinsicAttributes : never;

/**
 * The component `name` of a module that loads when it is first shown, or earlier on `preload`. `Waiting` stands in
 * until then. React's `lazy` is no use here, because a Suspense fallback stays up for at least 300 ms.
 */
export function onDemand<Module, Name extends keyof Module>(
  load: () => Promise<Module>,
  name: Name,
  Waiting: ComponentType<NoInfer<PropsOf<Module[Name]>>> = () => null,
) {
  type Props = PropsOf<Module[Name]>;
  let loaded: ComponentType<Props> | undefined;
  const fetchView = async () => {
    loaded = (await load())[name] as ComponentType<Props>;
  };

  function OnDemand(props: Props) {
    const [View, setView] = useState(() => loaded);
    useEffect(() => {
      fetchView().then(
        () => setView(() => loaded),
        // Thrown while rendering, it reaches the nearest error boundary.
        (error) =>
          setView(() => {
            throw error;
          }),
      );
    }, []);
    return View ? <View {...props} /> : <Waiting {...props} />;
  }
  // A failure is reported when the component is shown.
  OnDemand.preload = () => fetchView().catch(() => {});
  return OnDemand;
}
