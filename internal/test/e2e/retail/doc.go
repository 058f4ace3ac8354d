// Package retail tests docs/examples/retail.yaml, on the tasks of the benchmark that it was
// written for and on a small shop of our own.
package retail
