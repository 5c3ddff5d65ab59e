/** For code outside this folder: imports the package, or one that is installed for it, by name. */
export const load = (name) => import(name);
