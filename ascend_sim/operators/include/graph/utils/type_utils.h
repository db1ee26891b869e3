// The names and sizes of element types and formats.
#pragma once

#include "graph/ascend_string.h"
#include "graph/types.h"

namespace ge {

struct TypeUtils {
    static std::string DataTypeToSerialString(DataType type) { return type == DT_BF16 ? "DT_BFLOAT16" : ascend_sim::NameOfType(type); }
    static std::string FormatToSerialString(Format format) { return GetFormatName(format); }
    static AscendString DataTypeToAscendString(DataType type) { return DataTypeToSerialString(type).c_str(); }
    static AscendString FormatToAscendString(Format format) { return GetFormatName(format); }
    static DataType AscendStringToDataType(const AscendString& name) { return SerialStringToDataType(name.GetString()); }
    static Format AscendStringToFormat(const AscendString& name) { return SerialStringToFormat(name.GetString()); }
    static Format DataFormatToFormat(const std::string& name) { return SerialStringToFormat(name); }

    static DataType SerialStringToDataType(const std::string& name)
    {
        for (int code = 0; code < DT_MAX; ++code) {
            if (DataTypeToSerialString(DataType(code)) == name) return DataType(code);
        }
        return DT_UNDEFINED;
    }

    static Format SerialStringToFormat(const std::string& name)
    {
        for (int code = 0; code <= 0xFF; ++code) {
            if (GetFormatName(Format(code)) == name) return Format(code);
        }
        return FORMAT_RESERVED;
    }

    static bool GetDataTypeLength(DataType type, uint32_t& length)
    {
        const int size = GetSizeByDataType(type);
        if (size > 0) length = size;
        return size > 0;
    }
};

}  // namespace ge
