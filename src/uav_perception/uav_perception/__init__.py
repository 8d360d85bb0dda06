"""The model of space: what is free, occupied and unknown round the vehicle, from its depth images."""
