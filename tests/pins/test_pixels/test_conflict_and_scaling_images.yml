circles size: 077e6fee1f30cfc7
conflict: 031ec1f8f5181dc7
intermixed density: 3e716e0fe54a3864
intermixed field: fd7a65383acd4f1e
lines length: 5386f73bf2a64080
lines size: d1dbfbe46b830fef
side-by-side density: c3182e3db1cd7de6
side-by-side field: fb62f6a928345cf7
