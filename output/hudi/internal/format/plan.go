package format

import (
	"bytes"
	"errors"
	"path"

	"github.com/linkedin/goavro/v2"
)

// Operation is one file group's part of a compaction plan.
type Operation struct {
	Partition, FileID, BaseInstant, BaseFile string
	Logs                                     []string
	BaseBytes, LogBytes                      int64
}

// planSchema has the fields of Hudi 0.11, which later releases also accept.
const planSchema = `{"type":"record","name":"HoodieCompactionPlan","namespace":"org.apache.hudi.avro.model","fields":[
{"name":"operations","default":null,"type":["null",{"type":"array","items":{"type":"record","name":"HoodieCompactionOperation","fields":[
	{"name":"baseInstantTime","type":["null","string"]},
	{"name":"deltaFilePaths","default":null,"type":["null",{"type":"array","items":"string"}]},
	{"name":"dataFilePath","default":null,"type":["null","string"]},
	{"name":"fileId","type":["null","string"]},
	{"name":"partitionPath","default":null,"type":["null","string"]},
	{"name":"metrics","default":null,"type":["null",{"type":"map","values":"double"}]},
	{"name":"bootstrapFilePath","default":null,"type":["null","string"]}]}}]},
{"name":"extraMetadata","default":null,"type":["null",{"type":"map","values":"string"}]},
{"name":"version","default":1,"type":["int","null"]}]}`

// object is a record or a union as goavro holds it.
type object = map[string]any

// EncodePlan returns a compaction plan's file.
func EncodePlan(operations []Operation) ([]byte, error) {
	const mebibyte, namesWithoutFolders = 1 << 20, 2
	var encoded []object
	for _, op := range operations {
		read, written := float64(op.BaseBytes+op.LogBytes)/mebibyte, float64(op.BaseBytes)/mebibyte
		record := object{
			"baseInstantTime": object{"string": op.BaseInstant}, "deltaFilePaths": object{"array": op.Logs},
			"fileId": object{"string": op.FileID}, "partitionPath": object{"string": op.Partition},
			"metrics": object{"map": object{
				"TOTAL_LOG_FILES": float64(len(op.Logs)), "TOTAL_LOG_FILES_SIZE": float64(op.LogBytes),
				"TOTAL_IO_READ_MB": read, "TOTAL_IO_WRITE_MB": written, "TOTAL_IO_MB": read + written,
			}},
		}
		if op.BaseFile != "" {
			record["dataFilePath"] = object{"string": op.BaseFile}
		}
		encoded = append(encoded, record)
	}
	var file bytes.Buffer
	w, err := goavro.NewOCFWriter(goavro.OCFConfig{W: &file, Schema: planSchema})
	if err == nil {
		err = w.Append([]object{{"operations": object{"array": encoded}, "extraMetadata": object{"map": object{}}, "version": object{"int": namesWithoutFolders}}})
	}
	return file.Bytes(), err
}

// DecodePlan returns which slices a plan covers, and the names of their logs.
func DecodePlan(file []byte) (operations []Operation, err error) {
	r, err := goavro.NewOCFReader(bytes.NewReader(file))
	if err != nil || !r.Scan() {
		return nil, errors.Join(ErrDamaged, err)
	}
	plan, err := r.Read()
	if err != nil {
		return nil, errors.Join(ErrDamaged, err)
	}
	for _, op := range unionField[[]any](plan, "operations") {
		var logs []string
		for _, log := range unionField[[]any](op, "deltaFilePaths") {
			name, _ := log.(string)
			logs = append(logs, path.Base(name)) // Early releases of Hudi wrote whole paths.
		}
		operations = append(operations, Operation{
			Partition: unionField[string](op, "partitionPath"), FileID: unionField[string](op, "fileId"), BaseInstant: unionField[string](op, "baseInstantTime"),
			Logs: logs,
		})
	}
	return operations, nil
}

func unionField[T any](record any, name string) (value T) {
	fields, _ := record.(object)
	union, _ := fields[name].(object)
	for _, branch := range union {
		value, _ = branch.(T)
	}
	return value
}
