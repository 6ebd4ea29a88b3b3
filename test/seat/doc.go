// Package seat tests what an operator sees and does from one machine, against real daemons on loopback.
package seat
