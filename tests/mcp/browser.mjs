// Stands in for the system browser: it follows a sign-in page's redirects.
await fetch(process.argv[2]);
