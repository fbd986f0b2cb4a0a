package policy

import (
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
)

func TestJSONSchemaAgreesWithTheReader(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile("../../docs/policy.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	texts := append([]string{full}, sparse...)
	for text := range misshapen {
		texts = append(texts, text)
	}
	// Every key is tried in every section.
	values := []string{"route: POST /a", "rpc: /a.B/C", "func: a.B", "table: a", "replay: true", "guard: runtime", "until: 2030-01-02"}
	for _, s := range sections {
		for _, value := range values {
			for _, beside := range []string{"", ", reason: why", ", func: a.C", ", func: a.C, reason: why"} {
				if strings.Count(value+beside, "func") < 2 {
					texts = append(texts, s.name+": [{"+value+beside+"}]")
				}
			}
		}
	}
	for _, text := range texts {
		_, readErr := Parse(fileName, []byte(text))
		if schemaErr := schema.Validate(asEditorsRead(t, text)); (readErr == nil) != (schemaErr == nil) {
			t.Errorf("%q:\nthe reader says %v\nthe schema says %v", text, readErr, schemaErr)
		}
	}
}

// asEditorsRead decodes YAML 1.2, in which a date is a string.
func asEditorsRead(t *testing.T, text string) (document any) {
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(text), &root); err != nil {
		t.Fatal(err)
	}
	for queue := []*yaml.Node{&root}; len(queue) > 0; queue = append(queue[1:], queue[0].Content...) {
		if queue[0].Tag == "!!timestamp" {
			queue[0].Tag = "!!str"
		}
	}
	if err := root.Decode(&document); err != nil {
		t.Fatal(err)
	}
	return document
}
