declare const Three: typeof import("./library.js");
