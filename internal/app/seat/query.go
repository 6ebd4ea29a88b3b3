package seat

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"io"
	"strings"

	"example.com/pullet/internal/app/api"
)

// Query answers PQL by asking the hosts. Only a query on applied resources needs the operator's key.
func (s *Seat) Query(ctx context.Context, query string) (api.QueryResult, error) {
	request := api.QueryRequest{Query: query, By: s.User, Patience: s.patience()}
	question, err := api.DraftQuery.Call(ctx, s.Host, request)
	if err != nil {
		return api.QueryResult{}, err
	}
	if question != nil {
		key, err := s.Key()
		if err != nil {
			return api.QueryResult{}, err
		}
		request.Signed, err = question.Sign(key)
		if err != nil {
			return api.QueryResult{}, err
		}
	}
	return api.Query.Call(ctx, s.Host, request)
}

// Table gives a result as rows of text, under its column names. A string is bare, null is empty, and the rest is JSON.
func Table(result api.QueryResult) ([][]string, error) {
	return tabulate(result, func(text string) string { return text })
}

// WriteCSV writes a result so that a spreadsheet takes no string in it for a formula.
func WriteCSV(w io.Writer, result api.QueryResult) error {
	table, err := tabulate(result, defuse)
	if err != nil {
		return err
	}
	return csv.NewWriter(w).WriteAll(table)
}

// defuse puts an apostrophe before text that a spreadsheet would calculate, even after blanks that it would drop.
func defuse(text string) string {
	trimmed := strings.TrimLeft(text, " \t\r\n")
	startsFormula := trimmed != "" && strings.ContainsRune("=+-@", rune(trimmed[0]))
	startsWithControl := text != "" && strings.ContainsRune("\t\r", rune(text[0]))
	if startsFormula || startsWithControl {
		return "'" + text
	}
	return text
}

func tabulate(result api.QueryResult, quote func(string) string) ([][]string, error) {
	table := [][]string{nil}
	for _, column := range result.Columns {
		table[0] = append(table[0], quote(column))
	}
	for _, raw := range result.Rows {
		var fields map[string]json.RawMessage
		if err := json.Unmarshal(raw, &fields); err != nil {
			return nil, err
		}
		row := make([]string, len(result.Columns))
		for i, column := range result.Columns {
			row[i] = cell(fields[column], quote)
		}
		table = append(table, row)
	}
	return table, nil
}

func cell(value json.RawMessage, quote func(string) string) string {
	var text string
	if err := json.Unmarshal(value, &text); err == nil { // null leaves it empty
		return quote(text)
	}
	// The way here escapes < and >, which no reader of a table wants.
	var decoded any
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.UseNumber()
	if err := decoder.Decode(&decoded); err != nil {
		return ""
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(decoded) // it was just decoded
	return strings.TrimSuffix(out.String(), "\n")
}
