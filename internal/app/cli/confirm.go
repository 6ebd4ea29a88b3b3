package cli

import (
	"bufio"
	"errors"
	"os"
	"strings"
)

// confirm asks before a step that is hard to take back, unless the answer was given beforehand.
func (a *app) confirm(question string, yes bool) error {
	if yes {
		return nil
	}
	a.remark("%s [y/N] ", question)
	answer, err := bufio.NewReader(os.Stdin).ReadString('\n')
	switch strings.ToLower(strings.TrimSpace(answer)) {
	case "y", "yes":
		return nil
	}
	if err != nil {
		a.remark("\n")
		return errors.New("nothing was done, as nobody answered; --yes goes ahead without asking")
	}
	return errors.New("nothing was done")
}
