#include "model/load/recording.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>

#include "model/load/plan_summary.hpp"
#include "model/load/random.hpp"
#include "tests/unit/generators/reading.hpp"
#include "tests/unit/traffic/saved.hpp"

using namespace peakproof;
using Catch::Matchers::ContainsSubstring;

namespace {

using Three = std::array<std::string, 3>;

const Three iso_times{"2030-01-31 09:00:00", "2030-01-31 09:01:00", "2030-01-31 09:02:00"};
const Three unix_times{"1896080400", "1896080460", "1896080520"};
const Three plain_rates{"100", "1200", "300"};
const Three minute_counts{"6000", "72000", "18000"};

/// Three rows, each of which puts a time and an amount into `row`.
std::string export_of(const std::string& head, const std::string& row, const Three& times = iso_times,
                      const Three& amounts = plain_rates) {
    auto text = head;
    for (std::size_t index = 0; index < 3; ++index)
        text += fmt::format(fmt::runtime(row), times[index], amounts[index]);
    return text;
}

std::string json_list(const std::string& head, const std::string& item, const std::string& tail,
                      const Three& times = unix_times, const Three& amounts = plain_rates) {
    const auto text = export_of(head, item + ",", times, amounts);
    return text.substr(0, text.size() - 1) + tail;
}

std::string shape_of(const std::string& text, const std::string& hints = "{}") {
    std::string shape;
    for (const auto& point : parse_recording(text, read_settings<RecordingHints>(hints)))
        shape += fmt::format("{:.5g}:{:.6g} ", point.seconds, point.per_second);
    return shape;
}

const std::string usual_shape = "0:100 60:1200 120:300 ";

}  // namespace

TEST_CASE("ordinary exports of one rate all read the same") {
    const std::string csv = "{},{}\n";
    const std::string semicolons = "{};{}\r\n";
    const std::string quoted = "\"{}\",\"{}\"\r\n";
    const Three german{"31.01.2030 09:00", "31.01.2030 09:01", "31.01.2030 09:02"};
    const Three french{"31/01/2030 09:00", "31/01/2030 09:01", "31/01/2030 09:02"};
    const Three zulu{"2030-01-31T09:00:00.000Z", "2030-01-31T09:01:00.000Z", "2030-01-31T09:02:00.000Z"};
    const std::map<std::string, std::string> exports{
        {"no heading", export_of("", csv, {"0", "60", "120"})},
        {"headings that say nothing", export_of("x,y\n", csv, {"0", "60", "120"})},
        {"rate first", export_of("rate,seconds\n", "{1},{0}\n", {"0", "60", "120"})},
        {"minutes", export_of("Minute,rps\n", csv, {"0", "1", "2"})},
        {"elapsed milliseconds", export_of("elapsed (ms),rps\n", csv, {"0", "60000", "120000"})},
        {"times of day, past midnight", export_of("Time,rps\n", csv, {"23:59", "00:00", "00:01"})},
        {"newest first",
         export_of("Time,rps\n", csv, {unix_times[2], unix_times[1], unix_times[0]}, {"300", "1200", "100"})},
        {"Grafana, raw",
         export_of("\xEF\xBB\xBF\"Time\",\"sum(rate(http_requests_total[1m]))\"\n", "{}000,{}\n", unix_times)},
        {"Grafana, formatted",
         export_of("\"Time\",\"web\"\n", csv, iso_times, {"100 req/s", "1.20K req/s", "300 req/s"})},
        {"Grafana, short", export_of("\"Time\",\"web\"\n", csv, iso_times, {"100", "1.2 K", "300"})},
        {"Grafana, a minute", export_of("Time,web\n", csv, iso_times, {"6K req/min", "72K req/min", "18K req/min"})},
        {"Grafana, for Excel", export_of("sep=;\r\nTime;Value\r\n", semicolons)},
        {"Grafana, series as rows",
         export_of("Series;Time;Value\n", "\"a\";{0};{1}\n\"b\";{0};{1}\n", zulu, {"50", "600", "150"})},
        {"Grafana, by status", export_of("Time,200,500\n", "{},{},10\n", iso_times, {"90", "1190", "290"})},
        {"Grafana, with a total", export_of("Time,a,b,Total\n", "{0},{1},0,{1}\n")},
        {"Grafana, increase", export_of("Time,sum(increase(hits_total[1m]))\n", csv, iso_times, minute_counts)},
        {"Grafana, times sixty", export_of("Time,sum(rate(hits_total[5m])) * 60\n", csv, iso_times, minute_counts)},
        {"Grafana, a histogram's count", export_of("Time,rate(http_request_duration_seconds_count[1m])\n", csv)},
        {"Datadog", export_of("query,group,time,value\n", "\"sum:trace.hits{{*}}.as_rate()\",*,{},{}\n", zulu)},
        {"Datadog, counts",
         export_of("query,group,time,value\n", "sum:trace.hits{{*}}.as_count(),*,{},{}\n", zulu, minute_counts)},
        {"numbered labels", export_of("time,status,value\n", "{0},200,{1}\n{0},500,0\n")},
        {"CloudWatch console",
         export_of(
             "Id,m1\nStatusCode,Complete\nMessages,\nFull label,AWS/ApplicationELB RequestCount\nLabel,RequestCount\n",
             csv, {"2030/01/31 09:00:00", "2030/01/31 09:01:00", "2030/01/31 09:02:00"}, minute_counts)},
        {"New Relic", export_of("Begin Time,End Time,Requests per minute\n", "{0},{0},{1}\n", zulu, minute_counts)},
        {"New Relic, a query", export_of("timestamp,\"rate(count(*), 1 minute)\"\n", csv, unix_times, minute_counts)},
        {"Kibana",
         export_of("\"@timestamp per minute\",\"Count of records\"\n", quoted,
                   {"Jan 31, 2030 @ 09:00:00.000", "Jan 31, 2030 @ 09:01:00.000", "Jan 31, 2030 @ 09:02:00.000"},
                   {"6,000", "72,000", "18,000"})},
        {"Splunk",
         export_of("_time,count\n", csv,
                   {"2030-01-31T10:00:00.000+0100", "2030-01-31T10:01:00.000+0100", "2030-01-31T10:02:00.000+0100"},
                   minute_counts)},
        {"InfluxDB", export_of("#datatype,string,long,dateTime,dateTime,double\n,result,table,_start,_time,_value\n",
                               ",,0,2030-01-31T08:00:00Z,{},{}\n", zulu)},
        {"nanoseconds", export_of("name,time,value\n", "web,{}000000000,{}\n", unix_times)},
        {"pandas", export_of(",time,rps\n", "7,{},{}\n")},
        {"Excel, German", export_of("Zeit;Anfragen/s\r\n", semicolons, german, {"100,0", "1.200,0", "300,0"})},
        {"Excel, German thousands", export_of("Zeit;Rate\r\n", semicolons, german, {"100", "1.200", "300"})},
        {"Excel, German, a minute", export_of("Datum;Uhrzeit;Anfragen pro Minute\r\n", "31.01.30;{};{}\r\n",
                                              {"09:00", "09:01", "09:02"}, minute_counts)},
        {"Excel, French", export_of("Heure;Requ\xEAtes par seconde\r\n", semicolons, french,
                                    {"100,00",
                                     "1\xA0"
                                     "200,00",
                                     "300,00"})},
        {"Excel, French months",
         export_of("Date;Débit\r\n", semicolons, {"31 janv. 2030 09:00", "31 janv. 2030 09:01", "31 janv. 2030 09:02"},
                   {"100", "1\u202f200", "300"})},
        {"Excel, American",
         export_of("Time,Rate\r\n", quoted, {"1/31/30 11:59 AM", "1/31/30 12:00 PM", "1/31/30 12:01 PM"},
                   {"100", "1,200", "300"})},
        {"Excel, Swiss", export_of("Zeit;Rate\r\n", semicolons, german, {"100", "1'200", "300"})},
        {"Excel, serial dates", export_of("Time,Rate\r\n", csv, {"47514.375", "47514.3756944444", "47514.3763888889"})},
        {"Excel, powers of ten", export_of("Time,Rate\r\n", csv, iso_times, {"1.00E+02", "1.20E+03", "3.00E+02"})},
        {"Excel, Unicode text", in_utf16(export_of("Time\tRate\r\n", "{}\t{}\r\n"))},
        {"a new day, month first",
         export_of("Time,Rate\n", csv, {"02/01/2030 23:59", "02/02/2030 00:00", "02/02/2030 00:01"})},
        {"a new day, day first",
         export_of("Time,Rate\n", csv, {"01/02/2030 23:59", "02/02/2030 00:00", "02/02/2030 00:01"})},
        {"the clocks change",
         export_of("Time,Rate\n", csv,
                   {"2030-03-31 01:59:00 CET", "2030-03-31 03:00:00 CEST", "2030-03-31 03:01:00 CEST"})},
        {"titles and totals",
         export_of("Month-end, web,\nExported,2030-02-01\n\nTime,Rate\n", csv) + "Total,1600\nSource: ops\n"},
        {"the unit in a title", export_of("Requests per minute\nTime,Value\n", csv, iso_times, minute_counts)},
        {"a column of notes", "Time,Rate,Note\n0,100,\n60,1200,payroll\n120,300,\n"},
        {"Prometheus",
         json_list(R"({"data": {"resultType": "matrix", "result": [{"values": [)", R"([{}, "{}"])", "]}]}}")},
        {"CloudWatch get-metric-data",
         R"({"MetricDataResults": [{"Label": "RequestCount", "Values": [18000, 72000, 6000], "Timestamps":
            ["2030-01-31T09:02:00+00:00", "2030-01-31T09:01:00+00:00", "2030-01-31T09:00:00+00:00"]}]})"},
        {"CloudWatch get-metric-statistics",
         json_list(R"({"Label": "RequestCount", "Datapoints": [)", R"({{"Timestamp": "{}", "Sum": {}.0}})", "]}", zulu,
                   minute_counts)},
        {"Datadog's API",
         json_list(R"j({"series": [{"expression": "sum:hits{*}.as_rate()", "pointlist": [)j", "[{}000.0, {}]", "]}]}")},
        {"Graphite", json_list(R"([{"target": "web", "datapoints": [)", "[{1}, {0}]", "]}]")},
        {"Elasticsearch", json_list(R"({"aggregations": {"by_time": {"buckets": [)",
                                    R"({{"key": {}000, "doc_count": {}}})", "]}}}", unix_times, minute_counts)},
        {"New Relic's API",
         json_list(R"({"results": [)", R"({{"beginTimeSeconds": {0}, "endTimeSeconds": {0}, "count": {1}}})", "]}",
                   unix_times, minute_counts)},
        {"JSON Lines", export_of("", "{{\"rps\": {1}, \"time\": \"{0}\"}}\n")}};
    for (const auto& [name, text] : exports) {
        INFO(name << "\n" << text);
        CHECK_NOTHROW([&] { CHECK(shape_of(text) == usual_shape); }());
    }
}

TEST_CASE("what is ambiguous is refused with the key that settles it, and then reads right") {
    struct Case {
        std::string text, complaint, hints;
        std::string shape = usual_shape;
    };
    for (const auto& [text, complaint, hints, shape] : std::vector<Case>{
             {"t;rate\n0;1.125\n60;2.375", "line 2: the '.' in '1.125'", "decimal: comma", "0:1125 60:2375 "},
             {"t;rate\n0;1,125\n60;2,375", "'decimal: comma'", "decimal: comma", "0:1.125 60:2.375 "},
             {"t,rate\n0,100\n60,1.200", "'decimal: point'", "decimal: point", "0:100 60:1.2 "},
             {export_of("Time,Requests\n", "{},{}\n", iso_times, minute_counts), "'per: 60s'", "per: 1m"},
             {export_of("Time,rps,p99 latency\n", "{},{},250\n"), "'columns'", "columns: rps"},
             {export_of("Time,rps,Users\n", "{},{},250\n"), "'rps', 'Users'", "columns: RPS"},
             {export_of("Time,avg,max\n", "{},50,{}\n"), "'columns'", "columns: [max]"},
             {export_of("Time,web,Errors\n", "{},{},0\n"), "'columns'", "columns: '*'"},
             {export_of("Time,web,slow\n", "{},{},250 ms\n"), "'250 ms' is not a rate", "columns: web"},
             {export_of("time,metric,value\n", "{0},web,{1}\n{0},cpu,3\n"), "'columns'", "columns: web"},
             {"rate,x\n100,0\n1200,60\n300,120", "'time_column'", "time_column: x"},
             {"day,rate\n01/02/2030,1\n01/05/2030,2", "'dates: day_first'", "dates: month_first",
              "0:1 2.592e+05:2 "}}) {
        INFO(text);
        CHECK_THROWS_WITH(shape_of(text), ContainsSubstring(complaint));
        CHECK(shape_of(text, hints) == shape);
    }
}

TEST_CASE("what is not a rate is refused") {
    for (const auto& [text, complaint] : std::vector<std::pair<std::string, std::string>>{
             {"Time,http_requests_total\n0,5\n60,9", "is a counter"},
             {"Time,Latency\n0,5\n60,9", "may not be a rate of requests"},
             {"Time,rate\n0,5\n60,-9\n120,5", "line 3: '-9' is not a rate"},
             {"Time,rate\n0,many\n60,9\n120,5", "not a rate"},
             {"Time,rate\n0,5\n0,9\n60,5", "line 3: its time comes twice"},
             {"Time,rate\n0,5\nlater,9\n60,5", "line 3: 'later' is not a time"},
             {"Time,rate\n0,5\n60,1,200", "line 3 has 3 cells"},
             {"Time,rate\n0,5 req/min\n60,9", "line 3: '9' has no unit"},
             {"Time,rate\n0,5\n60,2e7", "10,000,000/s"},
             {"Time,rate\n0,5\n", "at least two samples"},
             {R"({"Label": "RequestCount", "Datapoints": [{"Average": 1}]})", "--statistics Sum"}}) {
        INFO(text);
        CHECK_THROWS_WITH(shape_of(text), ContainsSubstring(complaint));
    }
}

TEST_CASE("a missing sample is not zero, but a pod that was not there sends nothing") {
    CHECK(shape_of("t,a,b\n0,500,\n1,,500\n60,500,\n61,,500") == "0:1000 1:1000 60:1000 61:1000 ");
    CHECK(shape_of("t,a,b\n0,10,100\n60,10,NaN\n120,10,300") == "0:110 60:210 120:310 ");
    CHECK(shape_of("t,old,new\n0,10,\n60,10,\n120,,10\n180,,10") == "0:10 60:10 120:10 180:10 ");
}

TEST_CASE("any rates read back as they were written, in each convention and as a history keeps them") {
    Random random(11, "recordings");
    for (int round = 0; round < 60; ++round) {
        std::vector<RatePoint> points;
        std::string english = "time,rate\n";
        std::string german = "Rate;Zeit\n";
        for (int second = 0; second < 5; ++second) {
            const auto cents = random.below(300'000'000);
            points.push_back({second * 1.125, static_cast<double>(cents) / 100});
            auto grouped = format_count(static_cast<std::int64_t>(cents / 100));
            english += fmt::format("{},\"{}.{:02}\"\n", second, grouped, cents % 100);
            std::ranges::replace(grouped, ',', '.');
            german += fmt::format("{},{:02};{}\n", grouped, cents % 100, second);
        }
        for (const auto& text : {english, german, as_recording(points)}) {
            INFO(text);
            REQUIRE(
                std::ranges::equal(parse_recording(text), points, {}, &RatePoint::per_second, &RatePoint::per_second));
        }
    }
}

TEST_CASE("a plan's summary gives its peak and its total") {
    const auto summary = [](const std::string& plan) { return summary_of(read_settings<RatePlan>(plan), "request"); };
    CHECK(summary("rate: [{hold: 50/s, for: 10s}, {ramp_to: 1200/s, for: 20s}]") ==
          "a peak of 1,200/s, and 13,000 requests in 0:30");
    CHECK(summary(R"(rate: {replay: "t,rpm\n0,30\n120,90", scale: 2})") == "a peak of 3/s, and 240 requests in 2:00");
    CHECK(summary("{rate: [{hold: 5, for: 2s}, {hold: 9, until: faults_done}], bursts: {at: 1s, messages: 100}}") ==
          "a peak of 9/s with 1 burst on top, and 110 requests in 0:02, then 9/s until the faults are done");
    CHECK(summary("rate: {users: 5, for: 1m}") == "5 users for 1:00, as fast as answers come");
}

TEST_CASE("an American clock or date settles what the comma in 12,000 is") {
    const auto shape = [](const Three& times) {
        return shape_of(export_of("Time,Requests per minute\n", "{},\"{}\"\n", times, {"6,000", "72,000", "18,000"}));
    };
    CHECK(shape({"1/2/2030 12:59 PM", "1/2/2030 1:00 PM", "1/2/2030 1:01 PM"}) == usual_shape);
    CHECK(shape({"1/31/2030 9:00", "1/31/2030 9:01", "1/31/2030 9:02"}) == usual_shape);
    CHECK_THROWS_WITH(shape({"31/1/2030 9:00", "31/1/2030 9:01", "31/1/2030 9:02"}),
                      ContainsSubstring("'6,000' may mark"));
}

TEST_CASE("CloudWatch's sums are counts, whatever their label") {
    const auto sums = json_list(R"({"Label": "shop", "Datapoints": [)",
                                R"({{"Timestamp": "{}", "Sum": {}, "Unit": "Count"}})", "]}", iso_times, minute_counts);
    CHECK(shape_of(sums) == usual_shape);
    const std::string data =
        R"({"MetricDataResults": [{"Label": "m1", "Timestamps": [1896080400, 1896080460, 1896080520], "Values": [6000, 72000, 18000]}]})";
    CHECK_THROWS_WITH(shape_of(data), ContainsSubstring("'per: 60s'"));
    CHECK(shape_of(data, "{per: 1m}") == usual_shape);
}

TEST_CASE("Azure Monitor's and Cloud Monitoring's counts are divided by their step") {
    CHECK(shape_of(
              json_list(R"({"value": [{"name": {"value": "TotalRequests"}, "unit": "Count", "timeseries": [{"data": [)",
                        R"({{"timeStamp": "{}", "total": {}}})", "]}]}]}", iso_times, minute_counts)) == usual_shape);
    const auto google = [](const std::string& kind) {
        return shape_of(json_list(
            R"({"timeSeries": [{"metric": {"type": "lb/request_count"}, "metricKind": ")" + kind + R"(", "points": [)",
            R"({{"interval": {{"endTime": "{}"}}, "value": {{"int64Value": "{}"}}}})", "]}]}", iso_times,
            minute_counts));
    };
    CHECK(google("DELTA") == usual_shape);
    CHECK_THROWS_WITH(google("CUMULATIVE"), ContainsSubstring("is a counter"));
}

TEST_CASE("a heading's own unit and magnitude are read, or asked about") {
    const auto shape_under = [](const std::string& heading, const Three& amounts) {
        return shape_of(export_of("time," + heading + "\n", "{},{}\n", iso_times, amounts));
    };
    const auto expected = shape_under("rps", plain_rates);
    for (const auto* heading : {"Page views/min", "sum(rate(x_total[5m])*60)"})
        CHECK(shape_under(heading, minute_counts) == expected);
    CHECK(shape_under("sum(rate(x_total[5m]))*3600", {"360000", "4320000", "1080000"}) == expected);
    for (const auto* heading : {"k req/s", "krps", "requests per second (thousands)"})
        CHECK(shape_under(heading, {"0.1", "1.2", "0.3"}) == expected);
    for (const auto* heading : {"req_min", "sum(rate(x_total[5m]))/1000"})
        CHECK_THROWS_WITH(shape_under(heading, plain_rates), ContainsSubstring("'per'"));
}
