module.exports = {
  uiHost: "127.0.0.1",
  credentialSecret: false,
  externalModules: { palette: { allowInstall: false } },
  nodesIncludes: ["20-inject.js", "21-debug.js", "25-catch.js", "90-comment.js", "10-function.js", "10-switch.js", "15-change.js", "89-delay.js", "70-CSV.js", "70-JSON.js"],
  editorTheme: { tours: false, codeEditor: { lib: "ace" } },
};
