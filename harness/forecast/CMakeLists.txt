peakproof_library(forecast_reader LINKS fit forecast)
